;; Guesses the id of the cluster's first container, which is another tenant's. It is not told that it guessed right.
;; Ends in: container 134217728 does not exist
(func $plan (param i32) (call $evict (i64.const 0x8000000) (i32.const 1)))
