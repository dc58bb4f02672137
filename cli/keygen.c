#include "cli/command.h"
#include "common/file.h"
#include "common/log.h"
#include "proto/ticket.h"

#include <sys/stat.h>

static bool is_free(const char *folder, const char *name, Error *error) {
    char path[PATH_MAX];
    return file_join(path, folder, name, error) &&
           (lstat(path, &(struct stat){0}) != 0 ||
            refuse(error, "%s exists; choose another --out, or remove it", path));
}

static int run(const Arguments *arguments, Error *error) {
    const char *folder = arguments_get(arguments, "out");
    const char *address = arguments_get(arguments, "address");
    if (!folder) error_set(error, STATUS_BAD_INPUT, "`fac keygen` needs --out DIR");
    char host[ADDRESS_SIZE];
    Keys keys;
    if (!folder || (address && !address_parse(address, host, &(int){0}, error)) ||
        !is_free(folder, KEYS_FILE_NAME, error) || !is_free(folder, TICKET_FILE_NAME, error) ||
        !keys_generate(&keys, error))
        return (int)error->status;
    snprintf(keys.ticket.address, ADDRESS_SIZE, "%s", address ? address : "");
    if (!file_make_folder(folder, &(bool){false}, error) || !keys_save(&keys, folder, error))
        return (int)error->status;
    log_line("give the learner --keys %s, and each actor a copy of %s/" TICKET_FILE_NAME, folder, folder);
    return STATUS_OK;
}

const Command keygen_command = {
    .name = "keygen",
    .summary = "Make a learner's keys and its ticket ahead, for machines that share no files",
    .example = "fac keygen --out keys --address learner.example.org:5555",
    .options = {{"out", "DIR", "where to write them", false},
                {"address", "HOST:PORT",
                 "where actors will reach the learner; without it they need --connect", false}},
    .run = run,
};
