;; Writes one byte to each page of 24 MiB, which takes the kernel long and the guest little fuel.
;; Ends in: ran out of memory
(func $key (param i32) (local $at i32)
  (drop (memory.grow (i32.const 384)))
  (local.set $at (i32.const 0x1800000))
  (loop $again
    (i32.store8 (local.get $at) (i32.const 1))
    (br_if $again (local.tee $at (i32.sub (local.get $at) (i32.const 4096))))))
