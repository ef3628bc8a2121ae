;; Has memories that each fit the limit, but not together.
;; Ends in: while starting it ran out of memory
(memory 1500) (memory 1500)
(func $key (param i32))
