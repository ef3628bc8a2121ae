;; Has very many globals, which take the host's memory and none of its own.
;; Ends in: more than 200000 functions, globals
;; Repeat 200000 times:
(global i32 (i32.const 0))
(func $plan (param i32))
