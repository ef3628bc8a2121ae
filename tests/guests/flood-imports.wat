;; Asks the time without end.
;; Ends in: read too much
(func $key (param i32)
  (loop $again (drop (call $now)) (br $again)))
