use super::*;
use crate::{Site, StackId};
use clwhy_api::CallId;
use std::sync::Arc;

const SITE: Site = Site {
    call: CallId::clEnqueueNDRangeKernel,
    stack: StackId(0),
};

fn launch(queue: &Timeline, kernel: &str, waits: &Ancestry) -> Ancestry {
    queue
        .enqueue(SITE, waits, Fence::default(), Some(&kernel.into()))
        .ancestry()
}

fn running(queue: &Timeline) -> Vec<String> {
    let launches = queue.everything().running_launches();
    launches.iter().map(|it| it.kernel.to_string()).collect()
}

fn gate() -> Arc<Gate> {
    Arc::new(Gate::new(1, SITE))
}

#[test]
fn waiting_on_one_queue_ends_what_it_waited_for_on_another() {
    let (a, b) = (Timeline::new(true), Timeline::new(true));
    let first = launch(&a, "first", &Ancestry::default());
    launch(&a, "second", &Ancestry::default());
    launch(&b, "third", &first).observe_end();
    assert_eq!(running(&a), ["second"]);
    assert!(running(&b).is_empty());
}

#[test]
fn an_out_of_order_command_does_not_stand_for_earlier_ones() {
    let queue = Timeline::new(false);
    launch(&queue, "first", &Ancestry::default());
    launch(&queue, "second", &Ancestry::default()).observe_end();
    assert_eq!(running(&queue), ["first"]);
    let marker = Fence {
        waits_for_all: true,
        holds_back_later: false,
    };
    queue
        .enqueue(SITE, &Ancestry::default(), marker, None)
        .observe_end();
    assert!(running(&queue).is_empty());
}

#[test]
fn a_user_event_holds_back_later_commands_until_it_is_set() {
    let (queue, gate) = (Timeline::new(true), gate());
    launch(&queue, "gated", &Ancestry::of_gate(gate.clone()));
    assert_eq!(queue.next_waits_for().closed_gates().count(), 1);
    gate.setting.get_or_init(|| (0, SITE));
    assert_eq!(queue.next_waits_for().closed_gates().count(), 0);
}

#[test]
fn only_a_barrier_passes_a_user_event_on_in_an_out_of_order_queue() {
    let queue = Timeline::new(false);
    launch(&queue, "gated", &Ancestry::of_gate(gate()));
    assert_eq!(queue.next_waits_for().closed_gates().count(), 0);
    let barrier = Fence {
        waits_for_all: true,
        holds_back_later: true,
    };
    queue.enqueue(SITE, &Ancestry::default(), barrier, None);
    assert_eq!(queue.next_waits_for().closed_gates().count(), 1);
}
