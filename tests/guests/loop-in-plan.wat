;; Never returns from a plan.
;; Ends in: ran out of fuel
(func $plan (param i32) (loop $again (br $again)))
