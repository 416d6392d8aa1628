//! `init`, `uninstall` and `doctor`

use std::env;

use serde_json::json;

use super::{
    args::InitArgs,
    context::Context,
    failure::{Failure, Outcome},
    output::{BOLD, paint},
    setup_output::{
        change_as_text, changes_as_json, changes_as_text, findings_as_text, show_dry_run, titles, visible,
    },
};
use crate::{
    base::{error::Error, text::counted},
    clients::{CLIENTS, Client},
    project::{
        PathStart,
        config::{Config, FILE_NAME},
        sharing::Sharing,
    },
    setup,
    setup::{Level, Project, SetupPlan, StorePlan},
};

pub(super) fn init(context: &Context, args: &InitArgs) -> Outcome {
    if args.user {
        return init_user(context, args);
    }
    let project = project(context)?;
    let mut clients = chosen_clients(&project, &args.clients)?;
    let of_user = if args.clients.is_empty() { project.clients_of_user() } else { Vec::new() };
    clients.retain(|client| !of_user.contains(client));
    let mut plan = SetupPlan::install(&project, &clients, args.guard.as_deref()).map_err(nothing_written)?;
    if args.suggest_merge || args.no_suggest_merge {
        plan = plan.with_suggest_merge(args.suggest_merge)?;
    }
    let sharing =
        args.share_lines.then_some(Sharing::Lines).or(args.no_share_lines.then_some(Sharing::Ranges));
    let store = StorePlan::new(&project, sharing)?;
    if args.dry_run {
        let merge = store
            .merges
            .as_ref()
            .map(|file| format!(", and would take in {}", visible(&project.shown(file))));
        let summary = format!("The store would be {}{}.", visible(&store.place()), merge.unwrap_or_default());
        let summary = [summary].into_iter().chain(store.sharing().map(sharing_notice)).collect::<Vec<_>>();
        return show_dry_run(context, &project, &plan, &summary.join("\n"));
    }
    let options = context.options()?;
    let ready = plan.apply(|| store.apply(&options))?;
    store.keep_out_of_git()?;
    let uncommitted = setup::uncommitted(&project, &clients);
    let mut findings = ready.findings;
    findings.extend(setup::remaining_work(&project, &clients));
    findings.extend(setup::obstacles_for_user(&project, &of_user, args.guard.as_deref()));

    let to_do = to_do(&project, &plan, &clients);
    let result = json!({
        "clients": clients.iter().map(|client| client.name).collect::<Vec<_>>(),
        "store": ready.place,
        "merged": ready.merged,
        "publishes": store.sharing(),
        "changes": changes_as_json(&project, &plan),
        "commit": uncommitted,
        "to_do": to_do,
        "findings": findings,
    });
    context.show(&result, || {
        let merged =
            ready.merged.map(|count| format!(", with the {} of stigmergy.db", counted(count, "note")));
        let mut parts = vec![format!(
            "{} {}{}",
            paint(BOLD, "Store:"),
            visible(&ready.place),
            merged.unwrap_or_default()
        )];
        parts.extend(store.sharing().map(sharing_notice));
        parts.extend(
            (!of_user.is_empty()).then(|| format!("Your own settings serve {} here.", titles(&of_user))),
        );
        parts.extend(
            (of_user.is_empty() || !clients.is_empty()).then(|| changes_as_text(&project, &plan, &clients)),
        );
        let config = project.git().map(Config::of);
        parts.extend(config.as_ref().map(merge_advice));
        parts.extend(to_do_as_text(&to_do));
        if !uncommitted.is_empty() {
            let heading = paint(BOLD, "Commit these files, so that new worktrees and clones have them:");
            parts.push(format!("{heading}\n  {}", visible(&setup::commit_advice(&project, &uncommitted))));
        }
        parts.extend((!findings.is_empty()).then(|| findings_as_text(&findings)));
        parts.join("\n\n")
    })
}

fn init_user(context: &Context, args: &InitArgs) -> Outcome {
    let user = user_settings(context)?;
    let clients = chosen_clients(&user, &args.clients)?;
    let plan = SetupPlan::install(&user, &clients, args.guard.as_deref()).map_err(nothing_written)?;
    if args.dry_run {
        return show_dry_run(context, &user, &plan, "");
    }
    plan.apply(|| Ok(()))?;
    let (findings, mut to_do) = (setup::remaining_work(&user, &clients), to_do(&user, &plan, &clients));
    to_do.push("Run `stigmergy-mcp init` in each repository that is to join".to_owned());
    let result = json!({
        "clients": clients.iter().map(|client| client.name).collect::<Vec<_>>(),
        "changes": changes_as_json(&user, &plan),
        "to_do": to_do,
        "findings": findings,
    });
    context.show(&result, || {
        let mut parts = vec![changes_as_text(&user, &plan, &clients)];
        parts.extend(to_do_as_text(&to_do));
        parts.extend((!findings.is_empty()).then(|| findings_as_text(&findings)));
        parts.join("\n\n")
    })
}

fn user_settings(context: &Context) -> Outcome<Project> {
    project(context)?
        .of_user()
        .ok_or_else(|| Failure::Failed("--user needs a home folder: set HOME".to_owned()))
}

fn to_do(project: &Project, plan: &SetupPlan<'_>, clients: &[&'static Client]) -> Vec<String> {
    let advice = |client: &&'static Client| {
        let all = project.advice_for(client).into_iter().chain(plan.advice_for(client));
        all.map(|advice| format!("{}: {advice}", client.title)).collect::<Vec<_>>()
    };
    clients.iter().flat_map(advice).collect()
}

fn to_do_as_text(to_do: &[String]) -> Option<String> {
    (!to_do.is_empty()).then(|| format!("{}\n  {}", paint(BOLD, "Left for you to do:"), to_do.join("\n  ")))
}

fn sharing_notice(sharing: Sharing) -> String {
    let code = match sharing {
        Sharing::Ranges => "No code is sent; `init --share-lines` adds the changed lines and agents' plans.",
        Sharing::Lines => {
            "The changed lines of every local branch, and agents' plans, are sent too; `init --no-share-lines` ends that."
        }
    };
    format!(
        "Hooks publish this clone's branches to the store, so that other machines can forecast conflicts: \
         branch names, commit subjects, paths, hashes and the ranges of changed lines.\n{code}"
    )
}

fn merge_advice(config: &Config) -> String {
    let advice = "agents whose edits conflict to merge each other's branches";
    match config.suggest_merge {
        true => format!(
            "suggest_merge in {FILE_NAME} is on, which advises {advice}; `init --no-suggest-merge` ends that."
        ),
        false => format!("Optional: `init --suggest-merge` advises {advice}."),
    }
}

pub(super) fn uninstall(context: &Context, names: &[String], user: bool, dry_run: bool) -> Outcome {
    let project = if user { user_settings(context)? } else { project(context)? };
    let clients = if names.is_empty() { CLIENTS.to_vec() } else { clients_named(names) };
    let plan = SetupPlan::uninstall(&project, &clients).map_err(nothing_written)?;
    let store = setup::store_in_use(&project).filter(|_| !user);
    let kept = store.as_ref().map(|store| format!("The store stays: {}", visible(store)));
    if dry_run {
        return show_dry_run(context, &project, &plan, &kept.unwrap_or_default());
    }
    plan.apply(|| Ok(()))?;
    let keeping = setup::worktrees_with_hooks(&project, &clients).into_iter().map(|root| {
        format!(
            "The worktree {} keeps the hooks until it merges this change.",
            visible(&project.shown(&root))
        )
    });
    let shared = plan.shared_files.iter().map(|path| {
        format!("{} stays, since another client that is set up reads it.", visible(&project.shown(path)))
    });
    let of_user = Vec::from_iter(project.clients_of_user().into_iter().filter(|it| clients.contains(it)));
    let by_user = Some(of_user).filter(|clients| !clients.is_empty()).map(|clients| {
        format!("Your own settings still serve {}; `uninstall --user` ends that.", titles(&clients))
    });
    let config = project.git().filter(|git| git.root.join(FILE_NAME).is_file());
    let config = config.map(|_| format!("{FILE_NAME} stays, since `conflicts` reads it too."));
    let is_last =
        names.is_empty() || (project.clients_set_up().is_empty() && project.clients_of_user().is_empty());
    let published = (!user && is_last).then(|| withdraw_branches(context)).flatten();
    let remarks: Vec<String> = shared.chain(keeping).chain(by_user).chain(config).chain(published).collect();
    context.show(
        &json!({"store": store, "changes": changes_as_json(&project, &plan), "remarks": remarks}),
        || {
            let heading = match (plan.changes.is_empty(), names.is_empty()) {
                (true, true) => "No client is set up here.",
                (true, false) => "No file was changed.",
                (false, _) => "Removed the server and the hooks:",
            };
            let changes = plan.changes.iter().map(|change| change_as_text(&project, change));
            [heading.to_owned()]
                .into_iter()
                .chain(changes)
                .chain(kept)
                .chain(remarks.clone())
                .collect::<Vec<_>>()
                .join("\n")
        },
    )
}

/// Withdraws the published branches, since no hook is left to do so later. Gives a remark if that fails.
fn withdraw_branches(context: &Context) -> Option<String> {
    let locator = context.locator(PathStart::Directory).ok()?;
    let location = locator.locate().ok().filter(|store| store.is_shared())?;
    Sharing::with(locator.workspace.git()?, &location)?;
    let error = context.open(&locator).and_then(|store| store.withdraw_branches()).err()?;
    Some(visible(&format!(
        "This clone's branches stay published until they fade, or you run this again: {error}"
    )))
}

pub(super) fn doctor(context: &Context) -> Outcome {
    let findings = setup::examine(&project(context)?, &context.options()?);
    let count = |level| findings.iter().filter(|finding| finding.level == level).count() as u64;
    let (faults, warnings) = (count(Level::Fault), count(Level::Warning));
    context.show(&json!({"ok": faults == 0, "checks": findings}), || {
        format!(
            "{}\n\n{}, {}",
            findings_as_text(&findings),
            counted(faults, "fault"),
            counted(warnings, "warning")
        )
    })?;
    if faults == 0 { Ok(()) } else { Err(Failure::Reported) }
}

fn project(context: &Context) -> Outcome<Project> {
    Ok(Project::new(context.locator(PathStart::Directory)?, env::var_os("PATH"), env::current_exe().ok()))
}

fn nothing_written(error: Error) -> Failure {
    Failure::Failed(format!("{error}. Nothing was written: mend the file and run this again"))
}

fn chosen_clients(project: &Project, names: &[String]) -> Outcome<Vec<&'static Client>> {
    if project.is_home() && !project.is_users {
        return Err(Failure::Failed(
            "this would change the settings in your home folder: run it in a project, or add --user"
                .to_owned(),
        ));
    }
    match names {
        [] if project.has_worktree() => Ok(project.clients_in_use()),
        [] => Ok(Vec::new()),
        _ if project.has_worktree() => Ok(clients_named(names)),
        _ => Err(Failure::Failed(
            "a bare repository holds no client's settings: run this in one of its worktrees".to_owned(),
        )),
    }
}

fn clients_named(names: &[String]) -> Vec<&'static Client> {
    CLIENTS.into_iter().filter(|client| names.iter().any(|name| name == client.name)).collect()
}
