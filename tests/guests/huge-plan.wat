;; Answers with a list of 64 MiB.
;; Ends in: it is larger than the limit
(func $plan (param i32)
  (drop (memory.grow (i32.const 1024)))
  (call $evict (i64.const 0) (i32.const 0x800000)))
