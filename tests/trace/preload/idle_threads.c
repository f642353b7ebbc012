// Acts out a library's constructor, during which a new thread may wait for the loader for ever.
#include <pthread.h>

int pthread_create(pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *), void *data) {
    *thread = pthread_self();
    return 0;
}

int pthread_detach(pthread_t thread) { return 0; }
