/// Declares a policy, and exports it when compiled to Wasm.
///
/// The struct's fields are the policy's settings, each with a default and perhaps a range. `time_slice` is set as
/// `--set NAME.time-slice=5m`. The doc comments become the help that `heddle policy inspect` shows. After the colon come
/// the roles, whose traits you then implement.
///
/// ```
/// # use heddle_sdk::*;
/// policy! {
///     /// Serves the smallest app first.
///     "smallest" => pub struct Smallest: AppOrder {
///         /// How much waiting work counts against an app.
///         pending_weight: f64 = 0.5 => 0.0..=1.0,
///     }
/// }
///
/// impl AppOrder for Smallest {
///     fn app_key(&self, app: &AppFacts, _: &dyn Cluster) -> Key {
///         Key::new([app.used_memory as f64 + self.pending_weight * app.pending_memory as f64])
///     }
/// }
///
/// let set = |value: &str| Smallest::load(&[("pending-weight".into(), value.into())]);
/// assert_eq!(set("0.25").unwrap().pending_weight, 0.25);
/// assert_eq!(set("2").unwrap_err().problem, "2 is outside 0.0..=1.0");
/// assert_eq!(set("half").unwrap_err().setting, "pending-weight");
/// ```
#[macro_export]
macro_rules! policy {
    ($(#[doc = $doc:literal])* $name:literal => $vis:vis struct $type:ident: $($role:ident),+ { $($settings:tt)* }) => {
        $crate::declare! { $(#[doc = $doc])* $name => $vis struct $type: $($role),+ { $($settings)* } }
        $crate::export!($type: $($role),+);
    };
}

/// [`policy!`] without the export, for a library that holds several policies.
#[macro_export]
macro_rules! declare {
    ($(#[doc = $doc:literal])* $name:literal => $vis:vis struct $type:ident: $($role:ident),+ {
        $($(#[doc = $help:literal])* $field:ident: $kind:ty = $default:expr $(=> $range:expr)?),* $(,)?
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        $vis struct $type {
            $($(#[doc = $help])* pub $field: $kind,)*
        }

        impl ::std::default::Default for $type {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::Policy for $type {
            fn describe() -> $crate::Description {
                $crate::Description {
                    name: $name.into(),
                    version: env!("CARGO_PKG_VERSION").into(),
                    summary: $crate::expansion::text(&[$($doc),*]),
                    settings: vec![$($crate::expansion::describe(stringify!($field), &Self::default().$field, &[$($help),*])),*],
                }
            }

            fn load(settings: &[(String, String)]) -> Result<Self, $crate::SettingError> {
                #[allow(unused_mut, unused_variables)]
                settings.iter().try_fold(Self::default(), |mut policy, (setting, text)| {
                    $(if *setting == $crate::expansion::name(stringify!($field)) {
                        policy.$field = $crate::expansion::parse(setting, text)?;
                        $($crate::expansion::check(setting, &policy.$field, $range)?;)?
                        return Ok(policy);
                    })*
                    Err($crate::expansion::unknown(setting, &[$(stringify!($field)),*]))
                })
            }

            fn roles(&self) -> $crate::Roles<'_> {
                let mut roles = $crate::Roles::default();
                $($crate::declare!(@field roles $role) = Some(self);)+
                roles
            }
        }
    };
    (@field $roles:ident QueueOrder) => { $roles.queue_order };
    (@field $roles:ident AppOrder) => { $roles.app_order };
    (@field $roles:ident Protection) => { $roles.protection };
    (@field $roles:ident Preemption) => { $roles.preemption };
}

/// Makes a policy from [`declare!`] the one that this Wasm module exports.
#[macro_export]
macro_rules! export {
    ($type:ty: $($role:ident),+) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            type Exported = $crate::guest::Component<$type>;
            $crate::guest::base::export_base!(Exported with_types_in $crate::guest::base);
            $($crate::guest::$role::export_role!(Exported with_types_in $crate::guest::$role);)+
        };
        #[cfg(not(target_arch = "wasm32"))]
        const _: fn() -> $crate::Description = <$type as $crate::Policy>::describe;
    };
}
