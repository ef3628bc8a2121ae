;; A policy that orders apps and misbehaves as it is told: the tests put code where START and KEY stand.
(module
  (import "heddle:policy/cluster@1.0.0" "now" (func $now (result i64)))
  (import "heddle:policy/cluster@1.0.0" "log" (func $log (param i32 i32)))
  (memory (export "memory") 1)
  (table 1 funcref)

  (data (i32.const 16) "guest" "1" "panicked \1b[2J<b>")
  ;; The description: the name and the version, then no summary and no settings.
  (data (i32.const 64) "\10\00\00\00\05\00\00\00" "\15\00\00\00\01\00\00\00")

  (func $recurse (call $recurse) (call $recurse))

  (func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32)
    (i32.const 4096))

  (func (export "heddle:policy/manifest@1.0.0#describe") (result i32)
    (i32.const 64))

  ;; Zeroed memory reads as success with no needs, and as a key of zeroes.
  (func (export "heddle:policy/manifest@1.0.0#load") (param i32 i32) (result i32)
    (;START;)
    (i32.const 128))

  (func (export "heddle:policy/app-order@1.0.0#app-key")
    (param $app i32) (param i32 i32 i64 i64 i32 i32 i64 i64 f64 i32 i64) (result i32)
    (;KEY;)
    (i32.const 256))

  (func (export "heddle:policy/app-order@1.0.0#user-key") (param i32 i32 f32 i64 f64) (result i32)
    (i32.const 256)))
