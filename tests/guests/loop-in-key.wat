;; Never returns from a key.
;; Ends in: ran out of fuel
(func $key (param i32) (loop $again (br $again)))
