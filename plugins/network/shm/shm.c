/* The data network `shm`: memory that a client shares with a daemon on its own host.
 *
 * The daemon makes the memory and seals its size, so that no client can make it fault. It sends the descriptor to an
 * abstract socket of the client's, which has no path, and cannot be reached from another host.
 */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <shore/network.h>

/* Enough for the batches and the read-ahead of a busy client. Pages cost nothing until they are touched. */
#define SHARED_SIZE SHORE_MIB(32)
#define ALIGNMENT SHORE_MIB(2)

enum {
    TOKEN_LENGTH = 32,
    MOST_FILES = 2 /* the memory, and the counters if there are any */
};

typedef struct {
    char text[TOKEN_LENGTH + 1];
} token;

/* The client's, until it has confirmed. Anyone can see the socket's name, so the secret tells the daemon's datagram. */
struct invitation {
    int socket;
    token secret;
};

struct parcel {
    token secret;
    struct iovec content;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MOST_FILES * sizeof(int))];
    struct msghdr header;
};

static token new_token(void)
{
    uint64_t random[2];
    token made;

    arc4random_buf(random, sizeof random);
    snprintf(made.text, sizeof made.text, "%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    return made;
}

static bool is_token(const char *text)
{
    return text && strlen(text) == TOKEN_LENGTH && strspn(text, "0123456789abcdef") == TOKEN_LENGTH;
}

static socklen_t name_socket(struct sockaddr_un *address, const char *name)
{
    *address = (struct sockaddr_un){AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "shore-%s", name);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
}

static void prepare_parcel(struct parcel *parcel)
{
    *parcel = (struct parcel){.content = {parcel->secret.text, TOKEN_LENGTH}};
    parcel->header = (struct msghdr){.msg_iov = &parcel->content,
                                     .msg_iovlen = 1,
                                     .msg_control = parcel->control,
                                     .msg_controllen = sizeof parcel->control};
}

/* NULL on failure. It is aligned, so that it can have huge pages. A forked child has no use for it. */
static void *map(int file, size_t size, int protection)
{
    size = roundup(size, (size_t)getpagesize());
    char *room = mmap(NULL, size + ALIGNMENT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return NULL;

    size_t before = -(uintptr_t)room % ALIGNMENT;
    char *memory = mmap(room + before, size, protection, MAP_SHARED | MAP_FIXED, file, 0);
    if (memory == MAP_FAILED) {
        munmap(room, size + ALIGNMENT);
        return NULL;
    }
    munmap(room, before);
    munmap(memory + size, ALIGNMENT - before);
    madvise(memory, size, MADV_DONTFORK);
    return memory;
}

static void end_invitation(shore_pairing *pairing)
{
    struct invitation *invitation = pairing->state;

    if (invitation && invitation->socket >= 0)
        close(invitation->socket);
    free(invitation);
    pairing->state = NULL;
}

static void shm_part(void *instance, shore_pairing *pairing)
{
    (void)instance;
    end_invitation(pairing);
    if (pairing->memory)
        munmap(pairing->memory, pairing->size);
    if (pairing->counters.first)
        munmap((void *)pairing->counters.first, pairing->counters.count * sizeof *pairing->counters.first);
}

static shore_status shm_offer(void *instance, shore_pairing *pairing, json_t *offer)
{
    const shore_host *host = instance;
    struct sockaddr_un address;
    token name = new_token();
    socklen_t length = name_socket(&address, name.text);

    struct invitation *invitation = pairing->state = malloc(sizeof *invitation);
    if (!invitation)
        return host->fail(SHORE_NO_MEMORY, "out of memory");
    *invitation = (struct invitation){socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), new_token()};

    if (invitation->socket >= 0 && bind(invitation->socket, (struct sockaddr *)&address, length) == 0 &&
        json_object_set_new(offer, "socket", json_string(name.text)) == 0 &&
        json_object_set_new(offer, "secret", json_string(invitation->secret.text)) == 0)
        return SHORE_OK;

    shore_status status = host->fail_errno(errno, "cannot make a socket");
    end_invitation(pairing);
    return status;
}

/* Like a system call. */
static int send_files(const char *name, const char *secret, const int *files, size_t count)
{
    struct sockaddr_un address;
    struct parcel parcel;

    prepare_parcel(&parcel);
    memcpy(parcel.secret.text, secret, TOKEN_LENGTH);
    parcel.header.msg_name = &address;
    parcel.header.msg_namelen = name_socket(&address, name);
    parcel.header.msg_controllen = CMSG_SPACE(count * sizeof *files);

    struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
    *control = (struct cmsghdr){CMSG_LEN(count * sizeof *files), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(control), files, count * sizeof *files);

    int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (sender < 0)
        return -1;
    ssize_t sent = sendmsg(sender, &parcel.header, MSG_NOSIGNAL);
    close(sender);
    return sent < 0 ? -1 : 0;
}

static shore_status shm_accept(void *instance, json_t *offer, shore_counters counters, shore_pairing *pairing,
                               json_t *answer)
{
    const shore_host *host = instance;
    const char *name = json_string_value(json_object_get(offer, "socket"));
    const char *secret = json_string_value(json_object_get(offer, "secret"));

    if (!is_token(name) || !is_token(secret))
        return host->fail(SHORE_INVALID, "an offer needs a \"socket\" and a \"secret\" of 32 hexadecimal digits");
    if (json_object_set_new(answer, "size", json_integer(SHARED_SIZE)) != 0 ||
        json_object_set_new(answer, "counters", json_integer((json_int_t)counters.count)) != 0)
        return host->fail(SHORE_NO_MEMORY, "out of memory");

    int files[] = {memfd_create("shore", MFD_CLOEXEC | MFD_ALLOW_SEALING), counters.file};
    if (files[0] >= 0 && ftruncate(files[0], SHARED_SIZE) == 0 &&
        fcntl(files[0], F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
        send_files(name, secret, files, counters.count > 0 ? 2 : 1) == 0)
        *pairing = (shore_pairing){.memory = map(files[0], SHARED_SIZE, PROT_READ | PROT_WRITE), .size = SHARED_SIZE};

    shore_status status = pairing->memory ? SHORE_OK : host->fail_errno(errno, "cannot share memory");
    if (files[0] >= 0)
        close(files[0]);
    return status;
}

static void map_files(json_t *answer, const int *files, size_t count, shore_pairing *pairing)
{
    size_t counters = (size_t)json_integer_value(json_object_get(answer, "counters"));

    pairing->size = (size_t)json_integer_value(json_object_get(answer, "size"));
    pairing->memory = map(files[0], pairing->size, PROT_READ | PROT_WRITE);
    if (count > 1)
        pairing->counters.first = map(files[1], counters * sizeof *pairing->counters.first, PROT_READ);
    pairing->counters.count = pairing->counters.first ? counters : 0;
}

/* The daemon's datagram was sent before its answer, so there is nothing to wait for. */
static shore_status shm_confirm(void *instance, json_t *answer, shore_pairing *pairing)
{
    const shore_host *host = instance;
    const struct invitation *invitation = pairing->state;
    struct parcel parcel;

    for (prepare_parcel(&parcel);
         !pairing->memory && recvmsg(invitation->socket, &parcel.header, MSG_CMSG_CLOEXEC) >= 0;
         prepare_parcel(&parcel)) {
        const struct cmsghdr *control = CMSG_FIRSTHDR(&parcel.header);
        if (!control || control->cmsg_type != SCM_RIGHTS)
            continue;

        int files[MOST_FILES];
        size_t count = (control->cmsg_len - CMSG_LEN(0)) / sizeof *files;
        memcpy(files, CMSG_DATA(control), count * sizeof *files);
        if (count > 0 && strcmp(parcel.secret.text, invitation->secret.text) == 0)
            map_files(answer, files, count, pairing);
        for (size_t i = 0; i < count; i++)
            close(files[i]);
    }
    end_invitation(pairing);
    return pairing->memory ? SHORE_OK : host->fail(SHORE_IO, "the daemon's memory did not arrive");
}

SHORE_EXPORT const shore_data_network shore_plugin_descriptor = {
    .plugin = {SHORE_PLUGIN(data_network, "shm")},
    .offer = shm_offer,
    .accept = shm_accept,
    .confirm = shm_confirm,
    .part = shm_part,
};
