;; Has one function with very many loops.
;; Ends in: compiling it took more than its limit
(func $plan (param i32)
  ;; Repeat 50000 times:
  (loop (br_if 0 (local.get 0)))
)
