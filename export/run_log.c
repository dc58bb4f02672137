#include "export/run_log.h"

#include "common/log.h"
#include "learner/storage/folder.h"

#include <inttypes.h>
#include <stdlib.h>

void run_log_describe(const RunLog *log, char *text, size_t size) {
    snprintf(text, size, "What a run of fac played in training, from frame %" PRId64 " to frame %" PRId64 ".",
             plan_frames(&log->plan, log->first_round), plan_frames(&log->plan, log->checkpoint.logged));
}

static bool find_first_round(RunLog *log, Error *error) {
    Series files;
    const bool ok = series_list(&files, log->folder, JOURNAL_SERIES, error);
    log->first_round = files.count > 0 ? files.numbers[0] : 0;
    free(files.numbers);
    if (log->first_round > 0)
        log_line("warning: %s no longer has its first %" PRId64 " frames of %" PRId64
                 ". A run keeps all its experience only with keep_log=true",
                 log->folder, plan_frames(&log->plan, log->first_round),
                 plan_frames(&log->plan, log->checkpoint.logged));
    return ok;
}

bool run_log_open(RunLog *log, const char *folder, Error *error) {
    *log = (RunLog){.folder = folder};
    Config config;
    if (!folder_inspect(folder, &config, &log->checkpoint, error)) return false;
    if (log->checkpoint.logged == 0) return refuse(error, "%s holds no experience", folder);
    state_destroy(&log->checkpoint.state);
    log->plan = plan_new(&config);
    log->context = (PolicyContext){
        .task = config.task, .description = log->checkpoint.task, .action_repeat = (int)config.action_repeat};
    return find_first_round(log, error);
}

void run_log_clear(RunLog *log) {
    checkpoint_clear(&log->checkpoint);
}

static bool take_round(const Round *round, const Description *task, Episode *open, EpisodeSink sink,
                       Error *error) {
    for (int s = 0; s < round->streams; s++)
        for (size_t p = 0; p < round->segments[s]->n_pieces; p++) {
            const Fac__Piece *piece = round->segments[s]->pieces[p];
            episode_append(&open[s], task, piece);
            if (piece->end != FAC__PIECE__END__OPEN && !episode_flush(&open[s], sink, error)) return false;
        }
    return true;
}

bool run_log_read(const RunLog *log, EpisodeSink sink, Error *error) {
    const Checkpoint *checkpoint = &log->checkpoint;
    const JournalOf of = {log->folder, checkpoint->id, &log->plan, &checkpoint->task};
    JournalReader *reader = journal_reader_new(of, log->first_round, error);
    Episode *open = memory_new((size_t)log->plan.streams, sizeof *open);
    bool ok = reader != nullptr;
    for (int64_t number = log->first_round; ok && number < checkpoint->logged; number++) {
        Round *round = nullptr;
        ok = journal_read(reader, &round, error) &&
             (round || fail(error, "the log of %s was shortened", log->folder));
        if (!ok) error->status = STATUS_BAD_INPUT;
        ok = ok && take_round(round, of.task, open, sink, error);
        round_destroy(&round);
    }
    for (int s = 0; s < log->plan.streams; s++) {
        ok = ok && episode_flush(&open[s], sink, error);
        episode_clear(&open[s]);
    }
    free(open);
    journal_reader_destroy(&reader);
    return ok;
}
