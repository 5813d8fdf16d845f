from django.db import migrations

# plpgsql looks tables up when it runs, so these can exist before core_installation does.
FUNCTIONS = """
CREATE FUNCTION casework_now() RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN statement_timestamp() + coalesce((SELECT clock_offset FROM core_installation WHERE id), '0');
END $$;

CREATE FUNCTION casework_feed_position(transaction_id xid8) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN transaction_id::text::bigint + coalesce((SELECT feed_offset FROM core_installation WHERE id), 0);
END $$;
"""


class Migration(migrations.Migration):
    operations = [migrations.RunSQL([FUNCTIONS], "DROP FUNCTION casework_now, casework_feed_position")]
