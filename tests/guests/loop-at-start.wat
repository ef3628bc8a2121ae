;; Never finishes being instantiated.
;; Ends in: while starting it ran out of fuel
(start $forever)
(func $forever (loop $again (br $again)))
(func $key (param i32))
