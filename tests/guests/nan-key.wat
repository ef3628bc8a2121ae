;; Gives keys that do not compare.
;; Ends in: a key has a part that is NaN
(func $key (param i32) (f64.store offset=8 (global.get $key-parts) (f64.const nan)))
