use super::*;
use crate::Site;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;
use std::sync::Arc;

fn launch(queue: &Timeline, kernel: &str, waits: &VectorClock) -> VectorClock {
    let launch = Some((&kernel.into(), Default::default()));
    queue
        .enqueue(Site::ANY, waits, Fence::default(), launch)
        .clock()
}

fn running(queue: &Timeline) -> Vec<String> {
    let launches = queue.everything().running_launches(usize::MAX);
    launches.iter().map(|it| it.kernel.to_string()).collect()
}

fn user_event() -> Arc<UserEvent> {
    Arc::new(UserEvent::new(1, Site::ANY))
}

fn behind(event: &Arc<UserEvent>) -> VectorClock {
    VectorClock::of_user_event(event.clone())
}

#[test]
fn waiting_on_one_queue_ends_what_it_waited_for_on_another() {
    let (a, b) = (Timeline::new(true), Timeline::new(true));
    let first = launch(&a, "first", &VectorClock::default());
    launch(&a, "second", &VectorClock::default());
    launch(&b, "third", &first).observe_end();
    assert_eq!(running(&a), ["second"]);
    assert!(running(&b).is_empty());
}

#[test]
fn an_out_of_order_command_does_not_stand_for_earlier_ones() {
    let queue = Timeline::new(false);
    launch(&queue, "first", &VectorClock::default());
    launch(&queue, "second", &VectorClock::default()).observe_end();
    assert_eq!(running(&queue), ["first"]);
    let marker = Fence {
        waits_for_all: true,
        holds_back_later: false,
    };
    queue
        .enqueue(Site::ANY, &VectorClock::default(), marker, None)
        .observe_end();
    assert!(running(&queue).is_empty());
}

#[test]
fn a_user_event_holds_back_later_commands_until_it_is_set() {
    let (queue, user_event) = (Timeline::new(true), user_event());
    launch(&queue, "waits", &behind(&user_event));
    assert_eq!(queue.next_waits_for().incomplete_user_events().count(), 1);
    user_event.setting.get_or_init(|| (0, Site::ANY));
    assert_eq!(queue.next_waits_for().incomplete_user_events().count(), 0);
}

#[test]
fn only_a_barrier_passes_a_user_event_on_in_an_out_of_order_queue() {
    let queue = Timeline::new(false);
    launch(&queue, "waits", &behind(&user_event()));
    assert_eq!(queue.next_waits_for().incomplete_user_events().count(), 0);
    let barrier = Fence {
        waits_for_all: true,
        holds_back_later: true,
    };
    queue.enqueue(Site::ANY, &VectorClock::default(), barrier, None);
    assert_eq!(queue.next_waits_for().incomplete_user_events().count(), 1);
}

#[test]
fn any_number_of_user_events_hold_a_command_back_until_the_last_is_set() {
    let user_events =
        Vec::from_iter((1..=100).map(|number| Arc::new(UserEvent::new(number, Site::ANY))));
    let queue = Timeline::new(true);
    for user_event in &user_events {
        launch(&queue, "waits", &behind(user_event));
    }
    for user_event in &user_events {
        assert!(queue.next_waits_for().awaits_user_event());
        user_event.setting.get_or_init(|| (0, Site::ANY));
    }
    assert!(!queue.next_waits_for().awaits_user_event());
}

#[test]
fn a_queue_tells_when_it_has_run_out_of_chains() {
    let queue = Timeline::new(false);
    let mut commands = (1..100_000).map(|it| (it, queue.any_command()));
    assert_eq!(commands.find(|_| queue.has_run_out()).unwrap().0, 65_537);
}

/// A queue, a wait list, the kind of command (0 is a marker, 1 a barrier), and whether it blocks.
type Step = (usize, Vec<Index>, u8, bool);

fn steps(most: usize) -> impl Strategy<Value = Vec<Step>> {
    let waits = prop::collection::vec(any::<Index>(), 0..3);
    prop::collection::vec(
        (0..4usize, waits, 0..12u8, prop::bool::weighted(0.05)),
        1..most,
    )
}

/// For each pair of commands: whether the whole graph orders them, and whether the chains do.
fn compare(steps: Vec<Step>) -> Vec<(bool, bool)> {
    let in_order = [true, true, false, false];
    let queues = in_order.map(Timeline::new);
    // Each command with its queue, whether it is a barrier, and all that comes before it.
    let mut all: Vec<(Command, usize, bool, BTreeSet<usize>)> = Vec::new();
    let (mut ended, mut verdicts) = (BTreeSet::new(), Vec::new());
    for (queue, waits, kind, blocks) in steps {
        let waits = waits.iter().filter(|_| !all.is_empty());
        let waits: Vec<_> = waits.map(|it| it.index(all.len())).collect();
        let fence = Fence {
            waits_for_all: kind < 2 && waits.is_empty(),
            holds_back_later: kind == 1,
        };
        let (mut wait_list, mut before) = (VectorClock::default(), ended.clone());
        waits
            .iter()
            .for_each(|it| wait_list.merge(&all[*it].0.clock()));
        for (index, (_, its_queue, is_barrier, earlier)) in all.iter().enumerate() {
            let follows = in_order[queue] || fence.waits_for_all || *is_barrier;
            if waits.contains(&index) || (*its_queue == queue && follows) {
                before.extend(earlier.iter().chain([&index]));
            }
        }
        let command = queues[queue].enqueue(Site::ANY, &wait_list, fence, None);
        for (index, (earlier, ..)) in all.iter().enumerate() {
            verdicts.push((before.contains(&index), earlier.happens_before(&command)));
        }
        if blocks {
            command.observe_end();
            ended.extend(before.iter().chain([&all.len()]));
        }
        all.push((command, queue, fence.holds_back_later, before));
    }
    verdicts
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), cases: 100, ..Default::default() })]

    #[test]
    fn chains_order_just_what_the_whole_graph_does(steps in steps(32)) {
        prop_assert!(compare(steps).iter().all(|(graph, chains)| graph == chains));
    }

    #[test]
    fn they_do_so_behind_many_independent_commands_too(mut steps in steps(150)) {
        for step in steps.iter_mut().take(64) {
            (step.0, step.2, step.3) = (3, 2, false);
            step.1.truncate(step.1.len() / 2);
        }
        prop_assert!(compare(steps).iter().all(|(graph, chains)| graph == chains));
    }
}
