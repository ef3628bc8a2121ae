;; Answers with a list that lies outside its memory.
;; Ends in: out of bounds
(func $plan (param i32)
  (call $evict (i64.const 0) (i32.const 1))
  (i32.store (global.get $eviction) (i32.const 0x70000000)))
