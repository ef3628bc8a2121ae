;; Clears 24 MiB again and again, each time in one instruction.
;; Ends in: ran out of fuel
(func $key (param i32)
  (drop (memory.grow (i32.const 384)))
  (loop $again (memory.fill (i32.const 65536) (i32.const 1) (i32.const 0x1800000)) (br $again)))
