;; Names a container of its own twice.
;; Ends in: is named twice
(func $plan (param $leaf i32) (call $evict-own (local.get $leaf) (i32.const 2)))
