;; Recurses without end.
;; Ends in: call stack exhausted
(func $key (param i32) (call $key (local.get 0)) (call $key (local.get 0)))
