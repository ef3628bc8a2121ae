/// A time, counted from the cluster's start, or a length of time.
pub type Millis = u64;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($number:ty);)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $number);

        impl $name {
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl crate::wire::Wire<$number> for $name {
            #[inline]
            fn to_wire(self) -> $number {
                self.0
            }

            #[inline]
            fn from_wire(number: $number) -> Self {
                Self(number)
            }
        }
    )*};
}

ids! {
    QueueId(u32);
    /// Apps are numbered in order of submission.
    AppId(u32);
    UserId(u32);
    NodeId(u32);
    /// An index into [`Overview::partitions`](crate::Overview::partitions).
    PartitionId(u32);
    /// A container that was reserved or started later has a larger id.
    ContainerId(u64);
}

impl QueueId {
    pub const ROOT: Self = Self(0);
}

impl PartitionId {
    /// The nodes without a label.
    pub const DEFAULT: Self = Self(0);
}
