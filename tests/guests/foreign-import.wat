;; Imports a clock. This one is a whole component, since ours cannot be made to.
;; Ends in: wasi:clocks
(component
  (import "wasi:clocks/wall-clock@0.2.0" (instance (export "now" (func))))
  (instance $empty)
  (export "heddle:policy/manifest@1.0.0" (instance $empty)))
