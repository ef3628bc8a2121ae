;; Protects all of its containers, and then names one.
;; Ends in: is protected
(func $protects (result i32) (i32.const 1))
(func $plan (param $leaf i32) (call $evict-own (local.get $leaf) (i32.const 1)))
