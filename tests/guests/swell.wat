;; Has two bytes of data 12 MiB apart, which compile to an image of all that lies between.
;; Ends in: compiling it wrote more than its limit of 4 MiB
(memory $wide 200)
(data (memory $wide) (i32.const 0) "a")
(data (memory $wide) (i32.const 0xc00000) "z")
(func $plan (param i32))
