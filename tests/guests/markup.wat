;; Crashes with last words that would clear a terminal, and run in a page.
;; Ends in: <script>alert(1)</script>
(data (i32.const 1024) "panicked \1b[2J<script>alert(1)</script>")
(func $key (param i32) (call $log (i32.const 1024) (i32.const 38)) unreachable)
