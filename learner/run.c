#include "learner/run.h"

#include "common/system.h"
#include "learner/records.h"
#include "learner/trainer.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct Run {
    RunSetting with;
    Checkpoint at; // what a checkpoint would say now; its state is let go once it has been restored
    PolicyContext context;
    Scheduler *scheduler;
    Ledger *ledger;
    Broadcast *broadcast;
    Exchange *exchange;
    Records *records;
    Demos *demos; // until the run has started
    Training *training;
    Trainer *trainer;
    JournalReader *recall; // of the rounds that were logged after the checkpoint

    bool is_new, pausing;
    bool unsaved;          // there is more to put in a checkpoint
    double seconds_before; // on the run's clock, at this launch
    double next_checkpoint;
};

static double run_seconds(const Run *run) {
    return run->seconds_before + system_seconds() - run->with.launched;
}

static JournalOf journal_of(const Run *run) {
    return (JournalOf){folder_path(run->with.folder), run->at.id, run->with.plan, &run->at.task};
}

// All but the training's own state, which the trainer's thread saves.
static void keep(Run *run, State *state) {
    double seconds = run_seconds(run);
    state_keep(state, "run.seconds", DTYPE_F64, &seconds, 1);
    if (state_restoring(state)) run->seconds_before = isfinite(seconds) ? seconds : 0;
    ledger_keep(run->ledger, state);
    broadcast_keep(run->broadcast, state, plan_version(run->with.plan, run->at.gathered), run->at.version);
    records_keep(run->records, state, scheduler_evaluations(run->scheduler));
}

// `state` is the training's at the newest version, and is taken over.
static void write_checkpoint(Run *run, State *state) {
    records_flush(run->records, false);
    checkpoint_save(&run->at, run->with.config, state);
    keep(run, state);
    folder_write_checkpoint(run->with.folder, run->at.version, state_encode(state));
    state_destroy(&state);
    run->unsaved = false;
    run->next_checkpoint = system_seconds() + run->with.config->checkpoint_every;
    run->with.progress->checkpoint_frames = plan_frames(run->with.plan, run->at.version);
}

// While the trainer is not running.
static bool save(Run *run, Error *error) {
    State *state = training_save(run->training, error);
    if (!state) return false;
    write_checkpoint(run, state);
    return true;
}

static void take_version(Run *run, Version version) {
    Progress *progress = run->with.progress;
    run->at.version = version.number;
    run->unsaved = true;
    progress_advance(progress, run->with.plan, version.number, version.update_seconds, version.wait_seconds);
    if (version.policy) broadcast_add(run->broadcast, run->scheduler, version.number, version.policy);
    if (version.line) {
        json_object_set_new(version.line, "seconds", json_real(run_seconds(run)));
        json_object_set_new(version.line, "actors", json_integer(progress->actors));
        records_add_line(run->records, version.line, version.number);
    }
    if (version.state) write_checkpoint(run, version.state);
}

static bool open_demos(Run *run, Error *error) {
    const RunSetting *with = &run->with;
    if (!*with->config->demos) return true;
    run->demos = run->is_new ? with->importer.read(with->config, &run->at.task, error)
                             : demos_load(folder_path(with->folder), run->at.id, &run->at.task, error);
    return run->demos != nullptr;
}

static bool begin(Run *run, Error *error) {
    Checkpoint donor;
    const bool primed = prior_open_donor(&donor, run->with.config, &run->at.task, error) &&
                        training_prime(run->training, donor.state, run->demos, error);
    checkpoint_clear(&donor);
    Version first;
    if (!primed || !training_version(run->training, &first, error)) return false;
    run->at.id = (int64_t)(system_random() >> 11); // exact in any reader of JSON
    evaluations_open(scheduler_evaluations(run->scheduler), 0);
    take_version(run, first);
    const Bytes policy = broadcast_encode_average(run->broadcast, 0, 0);
    free(policy.data);
    return policy.size <= MAX_POLICY_BYTES ||
           refuse(error, "the policy takes %zu MiB, and the limit is %d; lower members or actor_hidden",
                  policy.size >> 20, MAX_POLICY_BYTES >> 20);
}

// A run can end where it stands only if that version gets its evaluation.
static bool check_frames(Run *run, Error *error) {
    const Plan *plan = run->with.plan;
    const int64_t version = run->at.version;
    const bool evaluated = run->with.progress->eval_frames == plan_frames(plan, version) ||
                           evaluations_need(scheduler_evaluations(run->scheduler), version);
    return (plan->rounds >= run->at.logged && (plan->rounds > version || evaluated)) ||
           refuse(error, "the run has already played %" PRId64 " frames; give more than that with --frames",
                  plan_frames(plan, run->at.logged));
}

static bool restore_parts(Run *run, Error *error) {
    keep(run, run->at.state);
    Agent *agent = training_agent(run->training);
    Policy *shape = agent->publish(agent);
    const bool finished = run->with.compute->finish(run->with.compute, error);
    if (!broadcast_fits(run->broadcast, shape)) state_reject(run->at.state, "versions");
    policy_destroy(&shape);
    return finished && state_check(run->at.state, error);
}

static bool restore(Run *run, Error *error) {
    if (!restore_parts(run, error) || !check_frames(run, error) ||
        !training_restore(run->training, &run->at, journal_of(run), error))
        return false;
    state_destroy(&run->at.state);
    progress_advance(run->with.progress, run->with.plan, run->at.version, 0, 0);
    run->with.progress->checkpoint_frames = run->with.progress->frames;
    run->recall = journal_reader_new(journal_of(run), run->at.version, error);
    return run->recall != nullptr;
}

Run *run_new(RunSetting setting, Checkpoint from, Error *error) {
    const Plan *plan = setting.plan;
    Run *run = memory_new(1, sizeof *run);
    run->with = setting;
    run->at = from;
    run->is_new = !from.state;
    run->context = (PolicyContext){.task = setting.config->task,
                                   .description = from.task,
                                   .action_repeat = (int)setting.config->action_repeat};
    run->scheduler = scheduler_new(plan, from.version, run->at.logged);
    run->ledger = ledger_new(plan, &run->at.task);
    run->broadcast = broadcast_new(plan, &run->context);
    run->records = records_new(plan, run->broadcast, setting.folder, setting.progress);
    run->exchange = exchange_new((ExchangeParts){plan, &run->at.task, run->scheduler, run->ledger,
                                                 run->broadcast, setting.server, setting.progress},
                                 error);
    if (run->exchange && open_demos(run, error))
        run->training = training_new(setting.config, plan, &run->at.task, run->demos, setting.compute, error);
    if (!run->training || !(run->is_new ? begin : restore)(run, error)) run_destroy(&run);
    return run;
}

bool run_start(Run *run, Error *error) {
    const FolderStart start = {.journal = journal_of(run),
                               .keep_log = run->with.config->keep_log,
                               .version = run->at.version,
                               .logged = run->at.logged,
                               .written = records_written(run->records),
                               .seconds = run_seconds(run)};
    if (!folder_start(run->with.folder, start, error)) return false;
    if (run->is_new && run->demos &&
        !demos_save(run->demos, folder_path(run->with.folder), run->at.id, error))
        return false;
    demos_destroy(&run->demos);
    run->with.progress->started = system_seconds() - start.seconds;
    run->next_checkpoint = system_seconds() + run->with.config->checkpoint_every;
    if (run->is_new) {
        if (!save(run, error)) return false;
        records_save_newest(run->records);
    }
    run->trainer = trainer_new(run->training, error);
    return run->trainer != nullptr;
}

void run_destroy(Run **run) {
    Run *self = *run;
    if (!self) return;
    trainer_destroy(&self->trainer);
    folder_stop(self->with.folder);
    training_destroy(&self->training);
    demos_destroy(&self->demos);
    journal_reader_destroy(&self->recall);
    exchange_destroy(&self->exchange);
    records_destroy(&self->records);
    broadcast_destroy(&self->broadcast);
    ledger_destroy(&self->ledger);
    scheduler_destroy(&self->scheduler);
    checkpoint_clear(&self->at);
    free(self);
    *run = nullptr;
}

Exchange *run_exchange(Run *run) {
    return run->exchange;
}

// The checkpoint's ledger has already seen the first of the rounds that are recalled.
static void submit(Run *run, Round *round) {
    if (round->segments[0]->round == run->at.gathered) {
        for (int s = 0; s < round->streams; s++) ledger_advance(run->ledger, round->segments[s]);
        run->at.gathered++;
    }
    trainer_submit(run->trainer, round);
}

static bool pass_rounds_on(Run *run, Error *error) {
    Round *round = exchange_take_round(run->exchange);
    if (round) {
        folder_write_round(run->with.folder, round);
        submit(run, round);
    }
    while (scheduler_recall(run->scheduler)) {
        if (!journal_read(run->recall, &round, error)) return false;
        if (!round) return fail(error, "the log was shortened while it was being read");
        submit(run, round);
    }
    return true;
}

static bool take_versions(Run *run, Error *error) {
    Version version;
    TrainerNews news;
    while ((news = trainer_take(run->trainer, &version, error)) == TRAINER_VERSION) {
        scheduler_consumed(run->scheduler);
        take_version(run, version);
    }
    return news != TRAINER_FAILED;
}

bool run_advance(Run *run, Error *error) {
    Folder *folder = run->with.folder;
    if (!pass_rounds_on(run, error) || !take_versions(run, error) || !folder_check(folder, false, error))
        return false;
    for (EvaluationResult result; evaluations_take(scheduler_evaluations(run->scheduler), &result);) {
        records_add_evaluation(run->records, &result);
        run->unsaved = true;
    }
    records_flush(run->records, false);
    run->with.progress->lag_rounds = run->at.gathered - run->at.version;
    run->with.progress->disk_behind = folder_behind(folder);
    if (run->pausing || run->with.progress->disk_behind) return true;

    const double now = system_seconds();
    if (now >= run->next_checkpoint) {
        trainer_ask_for_state(run->trainer);
        run->next_checkpoint = INFINITY;
    }
    return pass_rounds_on(run, error) && exchange_deal(run->exchange, now, error);
}

int run_descriptor(const Run *run) {
    return trainer_descriptor(run->trainer);
}

bool run_finished(const Run *run) {
    return scheduler_finished(run->scheduler);
}

bool run_pause(Run *run) {
    run->pausing = true;
    return trainer_pause(run->trainer) != TRAINER_BUSY;
}

bool run_close(Run *run, Error *error) {
    if (!run->trainer) return true;
    bool saved = true;
    if (trainer_pause(run->trainer) == TRAINER_IDLE && take_versions(run, error)) {
        saved = !run->unsaved || save(run, error);
        if (!run_finished(run)) records_save_newest(run->records);
    }
    records_flush(run->records, true);
    return folder_check(run->with.folder, true, error) && saved;
}
