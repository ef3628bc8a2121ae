//! Converts between the SDK's types and the ones generated from the WIT. The guest's and the host's generators give the
//! same names, so both expand [`wire_types!`](crate::wire_types).

pub trait Wire<W> {
    fn to_wire(self) -> W;
    fn from_wire(wire: W) -> Self;
}

macro_rules! unchanged {
    ($($type:ty),*) => {$(
        impl Wire<$type> for $type {
            #[inline]
            fn to_wire(self) -> Self {
                self
            }

            #[inline]
            fn from_wire(wire: Self) -> Self {
                wire
            }
        }
    )*};
}

unchanged!(bool, u32, u64, i32, i64, f32, f64, String);

impl<W, T: Wire<W>> Wire<Option<W>> for Option<T> {
    #[inline]
    fn to_wire(self) -> Option<W> {
        self.map(T::to_wire)
    }

    #[inline]
    fn from_wire(wire: Option<W>) -> Self {
        wire.map(T::from_wire)
    }
}

impl<W, T: Wire<W>> Wire<Vec<W>> for Vec<T> {
    fn to_wire(self) -> Vec<W> {
        self.into_iter().map(T::to_wire).collect()
    }

    fn from_wire(wire: Vec<W>) -> Self {
        wire.into_iter().map(T::from_wire).collect()
    }
}

type KeyParts = (f64, f64, f64, f64, f64, f64, f64, f64);

impl Wire<KeyParts> for [f64; crate::KEY_PARTS] {
    #[inline]
    fn to_wire(self) -> KeyParts {
        self.into()
    }

    #[inline]
    fn from_wire(wire: KeyParts) -> Self {
        wire.into()
    }
}

/// Implements [`Wire`] for every type of the generated module `$wit`.
#[doc(hidden)]
#[macro_export]
macro_rules! wire_types {
    ($wit:ident) => {
        $crate::wire_types! { @records $wit
            Setting { name kind default help }
            Description { name version summary settings }
            SettingError { setting problem }
            Needs { usage demand started_reservations totals by_user half_life }
            Key { parts expires }
            QueueFacts { id partition priority has_access capacity used_of_guarantee used_of_partition fixed_memory fixed_vcores }
            AppFacts {
                id user priority submitted attempt_began has_started needs_master used_memory pending_memory
                dominant_share deadline
            }
            UserFacts { id queue weight used_memory dominant_share }
            Partition { name total shared }
            Overview { resource_types counted_types total minimum_allocation partitions }
            Rules {
                interval wait_before_kill dead_zone termination_factor conservative_drf for_reservations
                count_reserved_demand balance_wait priority_delay move_reservations within_queue_threshold
                within_queue_limit within_queue_priority_first within_queue_conservative_drf emulate_hadoop
            }
            Share {
                guarantee maximum used reserved killable demand unreserved_demand capacity maximum_capacity
                used_of_guarantee
            }
            Queue { id path parent is_leaf priority ordering preemptable preempt_within fair_share_within master_share shares }
            User { id used limit contended_limit }
            App { id queue user priority submitted deadline active needs_master master used reserved pending }
            Container {
                id app queue node partition size state request request_priority borrowed protected started warned
                last_checkpoint time_limit times_preempted
            }
            Node { id partition total free killable reservation }
            Request { id priority partition size count reserved since preferred_nodes }
            RunTimes { count mean longest }
            Debt { partition node amount }
            Round { queues cap owed }
            Eviction { containers reason beneficiary wait }
            ReservationMove { reservation to }
            Hold { node app request count }
            Plan { evictions drops moves holds }
        }
        $crate::wire_types! { @cases $wit ContainerState { Reserved Running Killable Stopping } }
        $crate::wire_types! { @cases $wit Subject { Queue(id) User(id) App(id) } }

        impl $crate::wire::Wire<$wit::Resources> for $crate::Resources {
            #[inline]
            fn to_wire(self) -> $wit::Resources {
                let [memory, vcores, custom @ ..] = self.0;
                $wit::Resources { memory, vcores, custom: custom.into() }
            }

            #[inline]
            fn from_wire(wire: $wit::Resources) -> Self {
                let (a, b, c, d, e, f) = wire.custom;
                Self([wire.memory, wire.vcores, a, b, c, d, e, f])
            }
        }
    };
    (@records $wit:ident $($record:ident { $($field:ident)* })*) => {$(
        impl $crate::wire::Wire<$wit::$record> for $crate::$record {
            #[inline]
            fn to_wire(self) -> $wit::$record {
                $wit::$record { $($field: $crate::wire::Wire::to_wire(self.$field)),* }
            }

            #[inline]
            fn from_wire(wire: $wit::$record) -> Self {
                Self { $($field: $crate::wire::Wire::from_wire(wire.$field)),* }
            }
        }
    )*};
    (@cases $wit:ident $enum:ident { $($case:ident $(($value:ident))?)* }) => {
        impl $crate::wire::Wire<$wit::$enum> for $crate::$enum {
            #[inline]
            fn to_wire(self) -> $wit::$enum {
                match self {
                    $(Self::$case $(($value))? => $wit::$enum::$case $(($crate::wire::Wire::to_wire($value)))?,)*
                }
            }

            #[inline]
            fn from_wire(wire: $wit::$enum) -> Self {
                match wire {
                    $($wit::$enum::$case $(($value))? => Self::$case $(($crate::wire::Wire::from_wire($value)))?,)*
                }
            }
        }
    };
}
