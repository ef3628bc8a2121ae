use anyhow::Result;
use clap::{Args, Subcommand};
use heddle_api::to_json;
use heddle_api::v1::user::Role;
use heddle_api::v1::users_client::UsersClient;
use heddle_api::v1::{ListUsersRequest, User, UserName};

use super::reach::HostFlags;
use super::words::{lower, say, say_table};
use crate::text;

#[derive(Subcommand)]
pub enum Command {
    /// Admit a user, and print their token, which is shown this once
    Add(Add),
    /// List who is admitted
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        host: HostFlags,
    },
    /// Refuse a user's token from now on; their apps go on
    Remove {
        name: String,
        #[command(flatten)]
        host: HostFlags,
    },
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// May manage users, nodes, policies and everyone's apps
    #[arg(long)]
    admin: bool,
    /// May join nodes to the cluster, and do nothing else
    #[arg(long, conflicts_with_all = ["admin", "account", "groups"])]
    agent: bool,
    /// The Unix account that their tasks run under, which then needs no token on the host's own machine
    #[arg(long)]
    account: Option<String>,
    /// A group for the queues' access lists; may be repeated
    #[arg(long = "group", value_name = "GROUP")]
    groups: Vec<String>,
    #[command(flatten)]
    host: HostFlags,
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Add(arguments) => add(arguments),
        Command::List { json, host } => list(json, &host),
        Command::Remove { name, host } => host.call(async |connection| {
            UsersClient::new(connection).remove(UserName { name: name.clone() }).await?;
            Ok(say(&format!("{name} is removed"))?)
        }),
    }
}

fn add(Add { name, admin, agent, account, groups, host }: Add) -> Result<()> {
    let role = match (admin, agent) {
        (true, _) => Role::Administrator,
        (_, true) => Role::Agent,
        _ => Role::Submitter,
    };
    let user = User { name, role: role.into(), account: account.unwrap_or_default(), groups };
    host.call(async |connection| Ok(say(&UsersClient::new(connection).add(user).await?.into_inner().token)?))
}

fn list(json: bool, host: &HostFlags) -> Result<()> {
    let list = host.call(async |connection| Ok(UsersClient::new(connection).list(ListUsersRequest {}).await?))?;
    let list = list.into_inner();
    if json {
        return Ok(text::print_json(&to_json(&list))?);
    }
    let row = |user: User| {
        let role = lower(user.role().as_str_name());
        vec![user.name, role, user.account, user.groups.join(",")]
    };
    Ok(say_table(&["user", "role", "account", "groups"], 4, list.users.into_iter().map(row))?)
}
