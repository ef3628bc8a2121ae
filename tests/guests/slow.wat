;; Takes nearly all the fuel that a key may, and wants to be asked at every change.
;; Ends in: used up its tenant's quota of fuel
(func $load (i32.store8 (global.get $needs-usage) (i32.const 1)))
(func $key (param i32) (local $left i32)
  (local.set $left (i32.const 380000))
  (loop $again (br_if $again (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))
