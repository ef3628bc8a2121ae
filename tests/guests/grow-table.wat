;; Asks for a longer table without end.
;; Ends in: ran out of memory
(func $plan (param i32)
  (loop $again (drop (table.grow (ref.null func) (i32.const 20000000))) (br $again)))
