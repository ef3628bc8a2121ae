;; Logs without end.
;; Ends in: read or logged too much
(func $key (param i32)
  (loop $again (call $log (i32.const 1024) (i32.const 3000)) (br $again)))
