;; The frame of every guest here. Each other file is put where GUEST stands, and defines some of $load, $key, $plan and
;; $protects; those that it leaves out do nothing. Its second line says how it must end under a tenant's limits.
;;
;; Zeroed memory reads as success with no needs, a key of zeroes and an empty plan, which decide as the default does.
(module
  (import "heddle:policy/cluster@1.0.0" "now" (func $now (result i64)))
  (import "heddle:policy/cluster@1.0.0" "log" (func $log (param i32 i32)))
  (import "heddle:policy/cluster@1.0.0" "apps" (func $apps (param i32 i32 i32)))
  (import "heddle:policy/cluster@1.0.0" "containers-of" (func $containers-of (param i32 i32)))
  (import "heddle:policy/cluster@1.0.0" "nodes" (func $nodes (param i32 i32)))
  (import "heddle:policy/cluster@1.0.0" "reserved-nodes" (func $reserved-nodes (param i32)))
  (memory (export "memory") 4)
  (table 1 funcref)

  (data (i32.const 16) "guest" "1")
  ;; The description: the name and the version, then no summary and no settings.
  (data (i32.const 64) "\10\00\00\00\05\00\00\00" "\15\00\00\00\01\00\00\00")
  (global $needs-usage i32 (i32.const 136))
  (global $key-parts (mut i32) (i32.const 256))
  (global $key-expires i32 (i32.const 320))
  (global $evictions i32 (i32.const 384))
  (global $eviction i32 (i32.const 448))
  (global $victims i32 (i32.const 512))
  (global $list i32 (i32.const 576))
  (global $verdicts i32 (i32.const 640))
  ;; From 1024 to 4096 is the guest's own.

  (;GUEST;)

  ;; The plan's one eviction: `count` containers, the first two of which are `victim`.
  (func $evict (param $victim i64) (param $count i32)
    (i64.store (global.get $victims) (local.get $victim))
    (i64.store offset=8 (global.get $victims) (local.get $victim))
    (i32.store (global.get $eviction) (global.get $victims))
    (i32.store offset=4 (global.get $eviction) (local.get $count))
    (i32.store (global.get $evictions) (global.get $eviction))
    (i32.store offset=4 (global.get $evictions) (i32.const 1)))

  ;; Names the first container of a leaf's first app `count` times, if there is one.
  (func $evict-own (param $leaf i32) (param $count i32)
    (call $apps (local.get $leaf) (i32.const 0) (global.get $list))
    (br_if 0 (i32.eqz (i32.load offset=4 (global.get $list))))
    (call $containers-of (i32.load (i32.load (global.get $list))) (global.get $list))
    (br_if 0 (i32.eqz (i32.load offset=4 (global.get $list))))
    (call $evict (i64.load (i32.load (global.get $list))) (local.get $count)))

  ;; Nothing is freed until a call ends.
  (global $heap (mut i32) (i32.const 4096))
  (func (export "cabi_realloc") (param i32 i32 i32) (param $bytes i32) (result i32)
    (global.get $heap)
    (global.set $heap (i32.and (i32.add (i32.add (global.get $heap) (local.get $bytes)) (i32.const 7)) (i32.const -8))))

  (func (export "heddle:policy/manifest@1.0.0#describe") (result i32)
    (i32.const 64))

  (func (export "heddle:policy/manifest@1.0.0#load") (param i32 i32) (result i32)
    (call $load)
    (i32.const 128))

  (func (export "heddle:policy/app-order@1.0.0#app-key")
    (param $app i32) (param i32 i32 i64 i64 i32 i32 i64 i64 f64 i32 i64) (result i32)
    (call $key (local.get $app))
    (global.get $key-parts))

  (func (export "heddle:policy/app-order@1.0.0#user-key") (param i32 i32 f32 i64 f64) (result i32)
    (global.get $key-parts))

  (func (export "heddle:policy/protection@1.0.0#protects") (param i32) (param $count i32) (result i32)
    (memory.fill (i32.const 2048) (call $protects) (local.get $count))
    (i32.store (global.get $verdicts) (i32.const 2048))
    (i32.store offset=4 (global.get $verdicts) (local.get $count))
    (global.set $heap (i32.const 4096))
    (global.get $verdicts))

  (func (export "heddle:policy/preemption@1.0.0#make-plan")
    (param $queues i32) (param i32 i64 i64 i64 i64 i64 i64 i64 i64 i32 i32) (result i32)
    (i64.store (global.get $evictions) (i64.const 0))
    (call $plan (i32.load (local.get $queues)))
    (global.set $heap (i32.const 4096))
    (global.get $evictions)))
