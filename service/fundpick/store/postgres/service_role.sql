-- Gives the current database to a role that is no superuser, and so cannot read files, write files or run programs.
-- A superuser runs this: fundpick itself for the private Postgres, and docker-compose.yml for its own.
DO $$
DECLARE
    each_table regclass;
    each_function regprocedure;
BEGIN
    IF to_regrole('fundpick_service') IS NULL THEN
        CREATE ROLE fundpick_service LOGIN;
    END IF;
    IF NOT pg_has_role('fundpick_service', 'pg_database_owner', 'USAGE') THEN
        EXECUTE format('ALTER DATABASE %I OWNER TO fundpick_service', current_database());
    END IF;
    -- An earlier release made its tables, view and function as the superuser. Indexes and sequences follow their tables.
    FOR each_table IN
        SELECT oid FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v')
            AND relowner <> to_regrole('fundpick_service')
    LOOP
        EXECUTE format('ALTER TABLE %s OWNER TO fundpick_service', each_table);
    END LOOP;
    FOR each_function IN
        SELECT oid FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace AND proname = 'refuse_change'
            AND proowner <> to_regrole('fundpick_service')
    LOOP
        EXECUTE format('ALTER FUNCTION %s OWNER TO fundpick_service', each_function);
    END LOOP;
END
$$;
