;; Starts one module under two names, which would multiply whatever that module takes.
;; Ends in: starts a module or a component twice
(component
  (core module $module)
  (export $again "again" (core module $module))
  (core instance (instantiate $module))
  (core instance (instantiate $again)))
