;; Logs 1 MiB as one line.
;; Ends in: it is larger than the limit
(func $key (param i32)
  (drop (memory.grow (i32.const 16)))
  (call $log (i32.const 0x40000) (i32.const 0x100000)))
