//! The Wasm side of the boundary. Each role has bindings of its own, so that a component exports only those it fills.

mod containers;

use std::cell::Cell;
use std::marker::PhantomData;

use crate::wire::Wire;
use crate::*;
use base::heddle::policy::{cluster as imports, types as wit};

pub mod base {
    wit_bindgen::generate!({ path: "../wit", world: "base", pub_export_macro: true, export_macro_name: "export_base" });
}

/// The module is named after the role's trait, which is how `export!` finds it.
macro_rules! role_bindings {
    ($role:ident, $world:literal, $inline:literal, $macro:ident, $macro_name:literal) => {
        #[allow(non_snake_case)]
        pub mod $role {
            wit_bindgen::generate!({
                path: "../wit",
                inline: $inline,
                world: $world,
                with: { "heddle:policy/types@1.0.0": crate::guest::base::heddle::policy::types },
                generate_all,
                pub_export_macro: true,
                export_macro_name: $macro_name,
            });
            pub use $macro as export_role;
        }
    };
}

role_bindings!(
    QueueOrder,
    "heddle:sdk/queues",
    "package heddle:sdk; world queues { export heddle:policy/queue-order@1.0.0; }",
    export_queues,
    "export_queues"
);
role_bindings!(
    AppOrder,
    "heddle:sdk/apps",
    "package heddle:sdk; world apps { export heddle:policy/app-order@1.0.0; }",
    export_apps,
    "export_apps"
);
role_bindings!(
    Protection,
    "heddle:sdk/protects",
    "package heddle:sdk; world protects { export heddle:policy/protection@1.0.0; }",
    export_protects,
    "export_protects"
);
role_bindings!(
    Preemption,
    "heddle:sdk/preempts",
    "package heddle:sdk; world preempts { export heddle:policy/preemption@1.0.0; }",
    export_preempts,
    "export_preempts"
);

crate::wire_types!(wit);

thread_local! {
    static LOADED: Cell<Option<Roles<'static>>> = const { Cell::new(None) };
}

#[inline]
fn role<R>(pick: impl FnOnce(Roles<'static>) -> Option<R>) -> R {
    LOADED.get().and_then(pick).expect("the host loads a policy before it calls a role")
}

pub struct Component<P>(PhantomData<P>);

impl<P: Policy + 'static> base::exports::heddle::policy::manifest::Guest for Component<P> {
    fn describe() -> wit::Description {
        P::describe().to_wire()
    }

    fn load(settings: Vec<(String, String)>) -> Result<wit::Needs, wit::SettingError> {
        std::panic::set_hook(Box::new(|panic| imports::log(&panic.to_string())));
        let policy: &'static P = Box::leak(Box::new(P::load(&settings).map_err(Wire::to_wire)?));
        LOADED.set(Some(policy.roles()));
        Ok(policy.roles().needs().to_wire())
    }
}

impl<P> QueueOrder::exports::heddle::policy::queue_order::Guest for Component<P> {
    fn queue_key(queue: wit::QueueFacts) -> wit::Key {
        role(|roles| roles.queue_order).queue_key(&Wire::from_wire(queue), &Host).to_wire()
    }
}

impl<P> AppOrder::exports::heddle::policy::app_order::Guest for Component<P> {
    fn app_key(app: wit::AppFacts) -> wit::Key {
        role(|roles| roles.app_order).app_key(&Wire::from_wire(app), &Host).to_wire()
    }

    fn user_key(user: wit::UserFacts) -> wit::Key {
        role(|roles| roles.app_order).user_key(&Wire::from_wire(user), &Host).to_wire()
    }
}

impl<P> Protection::exports::heddle::policy::protection::Guest for Component<P> {
    fn protects(containers: Vec<wit::Container>) -> Vec<bool> {
        let protection = role(|roles| roles.protection);
        containers.into_iter().map(|container| protection.protects(&Wire::from_wire(container), &Host)).collect()
    }
}

impl<P> Preemption::exports::heddle::policy::preemption::Guest for Component<P> {
    fn make_plan(round: wit::Round) -> wit::Plan {
        role(|roles| roles.preemption).plan(&Wire::from_wire(round), &Host).to_wire()
    }
}

struct Host;

macro_rules! forward {
    ($($method:ident($($name:ident: $type:ty),*) -> $answer:ty = $import:ident;)*) => {$(
        fn $method(&self, $($name: $type),*) -> $answer {
            Wire::from_wire(imports::$import($($name.to_wire()),*))
        }
    )*};
}

impl Cluster for Host {
    forward! {
        now() -> Millis = now;
        overview() -> Overview = get_overview;
        rules() -> Rules = get_rules;
        queue(id: QueueId) -> Option<Queue> = get_queue;
        apps(leaf: QueueId, partition: PartitionId) -> Vec<App> = apps;
        app(id: AppId, partition: PartitionId) -> Option<App> = get_app;
        tags(app: AppId) -> Vec<String> = tags;
        requests(app: AppId) -> Vec<Request> = requests;
        finished_tasks(app: AppId, request: u32) -> RunTimes = finished_tasks;
        users(leaf: QueueId, partition: PartitionId) -> Vec<User> = users;
        user_name(id: UserId) -> String = user_name;
        container(id: ContainerId) -> Option<Container> = get_container;
        nodes(partition: PartitionId) -> Vec<Node> = nodes;
        reserved_nodes() -> Vec<Node> = reserved_nodes;
        past_usage(subject: Subject, half_life: Millis) -> f64 = past_usage;
    }

    fn containers_of(&self, app: AppId) -> Vec<Container> {
        containers::of(app)
    }

    fn containers_on(&self, node: NodeId) -> Vec<Container> {
        containers::on(node)
    }

    fn log(&self, line: &str) {
        imports::log(line);
    }
}
