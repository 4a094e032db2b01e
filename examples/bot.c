/* A bot in C, which takes as many cards as it can:
 *     cc -O2 -o bot examples/bot.c
 *     escoba match "program:run=./bot" random --rounds 1
 * It needs only the legal moves, so it finds them without a JSON library.
 */
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <string.h>

int main(void) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        char *moves = strchr(strstr(line, "\"legal_moves\""), '[') + 1;
        *strchr(moves, ']') = '\0';
        const char *best = "";
        for (char *move = strtok(moves, "\", "); move; move = strtok(NULL, "\", "))
            if (strlen(move) > strlen(best)) best = move;
        puts(best);
        fflush(stdout); /* or the answer waits in a buffer, and the match with it */
    }
    return 0;
}
