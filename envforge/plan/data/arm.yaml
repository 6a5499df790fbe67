# The releases that have a linux/arm64 wheel on PyPI, as of 2026-12-29.
# It guides only what envforge writes or advises: a spec may ask for any release, and the lock decides.
torch:
  when: '>=2.0'
  starter: 2.13.0
paddle:
  when: '>=2.6.2,<3.3'
  starter: 3.2.2
