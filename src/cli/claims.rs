//! `claim` and `release`

use super::{
    args::{ClaimArgs, ReleaseArgs},
    context::Context,
    failure::{Failure, Outcome},
    output,
};
use crate::{advice::words::receipt, notes::claim::Claim, store::engine::Whose};

pub(super) fn claim(
    context: &Context,
    ClaimArgs { mut areas, author, action, minutes }: ClaimArgs,
) -> Outcome {
    super::areas::settle(context, &mut areas)?;
    let store = context.store_for(&mut areas)?;
    let claim = Claim { areas, agent_id: author.name(), action: action.unwrap_or_default(), minutes };
    let outcome = store.claim(&claim)?;
    outcome.lost.iter().for_each(|lost| output::notice(&lost.loss()));
    let shown = context.show(&outcome, || receipt::claimed(&outcome));
    // A refusal counts even if nobody is reading.
    if outcome.granted() { shown } else { Err(Failure::Reported) }
}

pub(super) fn release(context: &Context, ReleaseArgs { mut areas, author, force }: ReleaseArgs) -> Outcome {
    super::areas::settle(context, &mut areas)?;
    let store = context.store_for(&mut areas)?;
    let outcome =
        store.release_claims(&areas, &author.name(), if force { Whose::Anyones } else { Whose::Own })?;
    outcome.lost.iter().for_each(|lost| output::notice(&lost.loss()));
    if let Some(kept) = outcome.kept.first().filter(|_| outcome.released.is_empty()) {
        output::notice(&format!(
            "{}. To end it, name that area and add --force.",
            receipt::holding(kept, store.engine.now()?)
        ));
    }
    context.show(&outcome.reply(), || receipt::released(&outcome))
}
