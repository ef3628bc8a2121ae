;; Asks the time without end.
;; Ends in: read or logged too much
(func $key (param i32)
  (loop $again (drop (call $now)) (br $again)))
