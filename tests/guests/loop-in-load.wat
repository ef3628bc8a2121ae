;; Never finishes reading its settings.
;; Ends in: while starting it ran out of fuel
(func $load (loop $again (br $again)))
(func $key (param i32))
