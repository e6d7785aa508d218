# The stand-in passes over the host and the password.
orchard:
  target: dev
  outputs:
    dev:
      type: teradata
      host: warehouse.invalid
      user: grower
      password: unchecked
      schema: orchard
      tmode: "{{ env_var('ORCHARD_TMODE', 'ANSI') }}"
      threads: 4
