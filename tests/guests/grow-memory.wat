;; Asks for memory without end.
;; Ends in: ran out of memory
(func $key (param i32)
  (loop $again (drop (memory.grow (i32.const 256))) (br $again)))
