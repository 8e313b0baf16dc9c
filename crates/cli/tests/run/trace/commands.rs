//! Device times, and that the program cannot tell that they are taken.

use crate::harness::*;
use serde_json::Value;

#[test]
fn a_kernels_time_is_what_the_program_itself_measures() {
    let bench = Bench::of(
        r#"queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
        cl_event event; cl_ulong start, end;
        clEnqueueTask(queue, build_kernel("kernel void idle() {}", "idle"), 0, NULL, &event);
        clFinish(queue);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &start, NULL);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL);
        printf("%lu", end - start);"#,
    );
    let run = bench.main("--trace app.trace").run();
    assert_eq!(
        bench.row("kernels", "idle")["total"].to_string(),
        run.stdout
    );
}

#[test]
fn the_program_sees_what_it_sees_without_clwhy() {
    let bench = Bench::with(
        r#"#define SHOW(call, ...) { cl_ulong it[8] = {0}; size_t size = 0; cl_int said = call(__VA_ARGS__, sizeof it, it, &size); \
            printf(#__VA_ARGS__ ": %d %zu %lx %lx %lx\n", said, said ? 0 : size, it[0], it[1], it[2]); }
        #include <glob.h>
        static int others_sleep(void) {
            glob_t threads; char state; int awake = 0;
            glob("/proc/self/task/*/stat", 0, NULL, &threads);
            TIMES(threads.gl_pathc) {
                FILE *file = fopen(threads.gl_pathv[i], "r");
                if (file) awake += fscanf(file, "%*[^)]) %c", &state) == 1 && state != 'S', fclose(file);
            }
            globfree(&threads);
            return awake == 1;
        }        static void on_end(cl_mem buffer, void *unused) { puts("freed"); }"#,
        r#"cl_command_queue queues[] = {queue, clCreateCommandQueueWithProperties(context, device, NULL, NULL),
            clCreateCommandQueueWithProperties(context, device, (cl_ulong[]){CL_QUEUE_PROPERTIES, 0, 0}, NULL)};
        for (int i = 0; i < 3; i++) {
            cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
            clSetMemObjectDestructorCallback(buffer, on_end, NULL);
            cl_event event;
            clEnqueueWriteBuffer(queues[i], buffer, CL_FALSE, 0, 64, host, 0, NULL, NULL);
            clEnqueueWriteBuffer(queues[i], buffer, CL_FALSE, 0, 64, host, 0, NULL, &event);
            clFinish(queues[i]);
            /* The driver's threads let go of their references a little after the wait has ended. */
            AWAIT(others_sleep());
            SHOW(clGetCommandQueueInfo, queues[i], CL_QUEUE_PROPERTIES);
            SHOW(clGetCommandQueueInfo, queues[i], CL_QUEUE_PROPERTIES_ARRAY);
            SHOW(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
            SHOW(clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT);
            SHOW(clGetCommandQueueInfo, queues[i], CL_QUEUE_REFERENCE_COUNT);
            clReleaseEvent(event), clReleaseMemObject(buffer);
            puts("released");
        }"#,
    );
    let bare = bench.command(bench.path("main")).succeed();
    assert_eq!(bench.main("--trace app.trace").run().stdout, bare);
    assert_eq!(bench.row("transfers", "WriteBuffer")["timed"], 6);

    let bare = bench.command(bench.path("main")).envs(RUSTICL).succeed();
    let traced = bench.main("--trace app.trace").envs(RUSTICL).run();
    assert_eq!(traced.stdout, bare);
}

#[test]
fn a_sample_counts_every_command_and_says_what_it_left_out() {
    let bench = Bench::of("cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        for (int i = 0; i < 6000; i++) clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, host, 0, NULL, NULL);
        clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL);");
    let timed = |which| {
        let options = format!("--trace app.trace --time-commands {which}");
        bench.main(&options).run().assert_clean();
        let rows = ["WriteBuffer", "ReadBuffer"].map(|it| bench.row("transfers", it));
        assert_eq!([&rows[0]["count"], &rows[0]["bytes"]], [6000, 24000]);
        let timed = rows.map(|it| it["timed"].as_u64().unwrap());
        let left_out = format!("{} commands went untimed", 6001 - timed[0] - timed[1]);
        (timed, bench.shown("app.trace", "").contains(&left_out))
    };
    assert_eq!(timed("all"), ([6000, 1], false));
    assert_eq!(timed("none"), ([0, 0], true));
    // A machine that is slow enough leaves nothing out.
    let sampled = timed("sampled");
    assert!(matches!(
        sampled,
        ([1000..6000, 1], true) | ([6000, 1], false)
    ));
}

#[test]
fn the_timeline_has_threads_queues_arrows_and_memory() {
    let bench = Bench::pipeline();
    bench.main("--trace app.trace").run();
    let timeline = bench.shown_json("app.trace", "--timeline -");
    let events = timeline["traceEvents"].as_array().unwrap();
    let having = |key, value: &str| Vec::from_iter(events.iter().filter(|it| it[key] == value));
    let tracks = having("name", "thread_name").into_iter();
    let mut tracks = Vec::from_iter(tracks.map(|it| &it["args"]["name"].as_str().unwrap()[..8]));
    tracks.sort();
    assert_eq!(tracks, ["queue#1 ", "queue#2 ", "thread#1", "thread#2"]);

    let time = |event: &Value, key| event[key].as_f64().unwrap();
    let span_at = |point: &Value| {
        let holds = |it: &&Value| {
            let into = time(point, "ts") - time(it, "ts");
            it["tid"] == point["tid"] && (0.0..=time(it, "dur")).contains(&into)
        };
        let span = having("ph", "X").into_iter().rfind(holds).unwrap();
        span["name"].as_str().unwrap()
    };
    let arrows = having("ph", "s").into_iter().zip(having("ph", "f"));
    let arrows = Vec::from_iter(arrows.map(|(from, to)| {
        assert!(from["id"] == to["id"] && time(from, "ts") <= time(to, "ts"));
        [span_at(from), span_at(to)]
    }));
    let frame = [
        ["clEnqueueWriteBuffer", "WriteBuffer"],
        ["clEnqueueNDRangeKernel", "scale"],
        ["clEnqueueNDRangeKernel", "blur"],
        ["clEnqueueReadBuffer", "ReadBuffer"],
    ];
    assert_eq!(arrows, frame.repeat(8));

    let levels = having("ph", "C").into_iter();
    let levels = Vec::from_iter(levels.map(|it| it["args"]["bytes"].as_u64().unwrap()));
    assert_eq!(levels.iter().max(), Some(&((5 << 20) + 65536)));
    assert_eq!(levels.last(), Some(&0));
}
