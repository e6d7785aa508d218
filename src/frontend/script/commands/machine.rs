//! `.AMP` and `.RECONFIG`: failure and growth.

use amp::{Bucket, BucketMap};

use super::{Call, DotCommand, Shell};
use crate::engine::dispatch::Dispatcher;
use crate::engine::outcome::{Response, StatementKind};
use crate::error::{Error, Result};
use crate::render::output::text::{counted, grouped};

pub const AMP: DotCommand = DotCommand {
    name: "AMP",
    usage: "DOWN | UP number",
    help: "Takes an AMP down, or brings it back. While it is down, the next AMP of its cluster \
           serves its FALLBACK tables.",
    example: ".AMP DOWN 3",
    run: Some(amp),
};

pub const RECONFIG: DotCommand = DotCommand {
    name: "RECONFIG",
    usage: "amps",
    help: "Changes the number of AMPs. Only the hash buckets that must move do, with their rows.",
    example: ".RECONFIG 12",
    run: Some(reconfigure),
};

fn amp(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let goes_down = call.eat("DOWN");
    if !goes_down && !call.eat("UP") {
        return Err(call.expected("DOWN or UP"));
    }
    let amp = call.number("an AMP's number")?;
    call.end()?;
    if goes_down {
        return perform(shell, call, StatementKind::AmpDown, |dispatcher| {
            dispatcher.amp_down(amp).map(|()| 0)
        });
    }
    perform(shell, call, StatementKind::AmpUp, |dispatcher| dispatcher.amp_up(amp))
}

fn reconfigure(shell: &mut Shell, call: &mut Call) -> Result<()> {
    let amps = call.number("a number of AMPs")?;
    call.end()?;
    perform(shell, call, StatementKind::Reconfigure, |dispatcher| {
        let before = dispatcher.sizes().bucket_map().clone();
        let rows = dispatcher.reconfigure(amps)?;
        let [moved, all] =
            [moved_buckets(&before, dispatcher.sizes().bucket_map()), Bucket::COUNT.into()]
                .map(grouped);
        dispatcher
            .notify(format!("{moved} of {all} hash buckets moved, with {}.", counted(rows, "row")));
        Ok(rows)
    })
}

/// Runs and reports the work, which gives an activity count, as a request.
fn perform(
    shell: &mut Shell,
    call: &Call,
    kind: StatementKind,
    work: impl FnOnce(&mut Dispatcher) -> Result<u64>,
) -> Result<()> {
    if shell.session.in_transaction() {
        return Err(Error::unsupported("Changing the AMPs in a transaction"));
    }
    let outcome = shell
        .session
        .perform(call.place.text, |dispatcher| Ok(Response::done(kind, work(dispatcher)?)));
    shell.report(call.place, outcome);
    Ok(())
}

fn moved_buckets(before: &BucketMap, after: &BucketMap) -> u64 {
    (0..Bucket::COUNT)
        .map(Bucket)
        .filter(|bucket| before.amp_of_bucket(*bucket) != after.amp_of_bucket(*bucket))
        .count() as u64
}
