;; Names a container that never was.
;; Ends in: container 7 does not exist
(func $plan (param i32) (call $evict (i64.const 7) (i32.const 1)))
