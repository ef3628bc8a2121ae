;; Answers with a key that begins in its memory, and ends outside it.
;; Ends in: out of bounds
(func $key (param i32) (global.set $key-parts (i32.const 0x3fff8)))
