/* The C locale for this thread, around code that would follow the host program's decimal mark. */
#ifndef GRAVANE_BASE_C_LOCALE_H
#define GRAVANE_BASE_C_LOCALE_H

#include <locale.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

/* Returns the locale to go back to. */
static inline locale_t gvn_enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

static inline void gvn_leave_c_locale(locale_t earlier) {
    locale_t ours = uselocale(earlier);
    if (ours != earlier)
        freelocale(ours);
}

#endif
