;; Has many memories, each of which would reserve gigabytes of address space.
;; Ends in: more than 4 memories
;; Repeat 50 times:
(memory 1)
(func $key (param i32))
