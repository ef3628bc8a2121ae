;; Gives keys that have expired already, and fails if it is asked twice in a second for one app.
;; Ends in: no fault
(func $key (param $app i32) (local $due i32)
  (local.set $due (i32.add (i32.const 65536) (i32.shl (local.get $app) (i32.const 3))))
  (if (i64.lt_u (call $now) (i64.load (local.get $due))) (then unreachable))
  (i64.store (local.get $due) (i64.add (call $now) (i64.const 1000)))
  (i32.store8 (global.get $key-expires) (i32.const 1)))
